"""The models, behind one interface, and how they are saved."""
