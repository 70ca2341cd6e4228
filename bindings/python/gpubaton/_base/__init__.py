"""What every other part needs: errors, handles, devices and arguments."""
