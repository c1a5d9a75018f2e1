"""The PRISMA 2020 flow: its counts, its diagram, and the PRISMA2020 tool's table."""
