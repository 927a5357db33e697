"""The paper's manager."""
