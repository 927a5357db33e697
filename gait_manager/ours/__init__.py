"""Our manager: the fastest or thriftiest gait whose predicted loads fit the limits."""
