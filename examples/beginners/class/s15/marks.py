def average(marks):
    if len(marks) == 0:
        raise ValueError("no marks")
    return sum(marks) / len(marks)

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result

import unittest

class MyTests(unittest.TestCase):
    def test_it(self):
        self.assertEqual(average([2, 4]), 3)

unittest.main()
