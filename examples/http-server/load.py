"""Sends a set number of requests to the port in $PORT, and prints a checksum of the replies."""

import http.client
import os
import zlib

REQUESTS = 1500

connection = http.client.HTTPConnection("127.0.0.1", int(os.environ["PORT"]))
checksum = 0
for page in range(REQUESTS):
    connection.request("GET", f"/{page}")
    checksum = zlib.crc32(connection.getresponse().read(), checksum)
print(checksum)
