"""Tables, migrations and the one writer through which every change passes."""
