"""What each command prints. A module is imported only when its command runs."""
