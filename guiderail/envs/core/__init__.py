"""What every environment shares: batch stepping, the interfaces, the camera and the arm."""
