"""What the scripts do. It runs before anything is installed, so it needs only Python."""
