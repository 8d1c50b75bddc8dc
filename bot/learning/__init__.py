"""What steps learn: the entries, and the reflection that writes them."""
