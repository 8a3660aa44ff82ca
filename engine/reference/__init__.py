"""What a large screen, usually the atlas, can lend to a small one."""
