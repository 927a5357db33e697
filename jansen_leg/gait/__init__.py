"""Reading the files of a gait lab into one stride of the ankle."""
