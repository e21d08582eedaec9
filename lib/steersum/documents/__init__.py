"""Documents: reading them, and finding their sentences and sections."""
