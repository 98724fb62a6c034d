"""What smemwatch runs inside a Python program. The preload holds these files, and boot.py loads
them. They observe and compile; the words, the policy and the log are the preload's.
"""
