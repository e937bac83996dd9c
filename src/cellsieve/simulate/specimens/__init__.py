"""The parts of `simulate_field`: cells of many kinds, what lies among them, and the microscope.

Every range here is wide on purpose. MAMLE's network learns from these images, and it should meet
more variety in them than in any one laboratory.
"""
