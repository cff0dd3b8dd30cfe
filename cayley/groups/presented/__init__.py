"""Groups and monoids given by generators and relations."""
