"""What an adapter for any renderer needs."""
