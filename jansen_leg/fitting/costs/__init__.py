"""What the search minimises, term by term, with slopes."""
