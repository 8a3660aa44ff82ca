"""Which combination should I test next, and in which lines?"""
