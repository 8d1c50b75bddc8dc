"""Other services: steps that run there, runs seen on GitHub, and answers that are called back."""
