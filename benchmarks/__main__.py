"""Run every benchmark that this computer can: `make bench`. Nodes are timed if ROS 2 is sourced."""

import crawl
import leg
import lift
import robustness

print("| case | time | peer, and how many times slower | note |\n| --- | --- | --- | --- |")
for benchmark in crawl, leg, lift, robustness:
    benchmark.main()
