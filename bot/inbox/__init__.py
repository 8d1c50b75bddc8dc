"""What people type to Pulse, stored until it is answered."""
