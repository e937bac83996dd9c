"""Result folders: their files, their record, and what lies beside them."""
