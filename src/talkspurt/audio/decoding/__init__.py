"""From the bytes of a file to samples at the right times: headers, damage, and the libraries that decode."""
