"""`rohil report`: what run folders hold, as one HTML page. It only reads them, and needs no torch."""
