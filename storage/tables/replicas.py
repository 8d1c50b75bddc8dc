"""What several servers agree through."""
