"""What every task shares. It knows none of them."""
