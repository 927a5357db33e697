"""The limits of a lift as functions that are at most 0 where they hold, with their slopes."""
