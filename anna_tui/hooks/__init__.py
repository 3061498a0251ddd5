"""Both ends of the socket by which an agent's hooks call anna."""
