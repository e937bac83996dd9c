class Lesson:
    looser = 0.0
    polarity = None
    width = None

    def __init__(self, examples):
        pass

    def gains(self, scene):
        return scene.gains
