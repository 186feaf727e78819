import unittest

from marks import average, passed


class Average(unittest.TestCase):
    def test_whole(self):
        self.assertEqual(average([40, 60, 80]), 60)

    def test_fraction(self):
        self.assertAlmostEqual(average([1, 2]), 1.5)

    def test_empty(self):
        with self.assertRaises(ValueError):
            average([])


class Passed(unittest.TestCase):
    def test_some(self):
        self.assertEqual(passed([10, 20, 70, 30, 90]), [70, 90])

    def test_boundary(self):
        self.assertEqual(passed([49, 50]), [50])


if __name__ == "__main__":
    unittest.main()
