"""Groups and monoids given by generators and relations. `deciders` lists the methods."""
