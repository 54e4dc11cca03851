"""Our best attempts to win each task the wrong way: short scripts that estimate nothing."""
