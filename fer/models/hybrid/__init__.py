"""The hybrid model: landmark geometry and a frozen network under a linear head."""
