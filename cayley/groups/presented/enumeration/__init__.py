"""Todd–Coxeter coset enumeration, for finite groups and finite indices."""
