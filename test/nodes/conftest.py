import os

os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"  # an int in a float field then fails at once
