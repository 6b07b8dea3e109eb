"""History from files and archives, and the work done on it outside a running daemon."""
