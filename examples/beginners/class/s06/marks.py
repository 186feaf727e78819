import sys

def average(marks):
    if not marks:
        print("Error: no marks")
        sys.exit(0)
    return sum(marks) / len(marks)

def passed(marks):
    result = []
    for m in marks:
        if m >= 50:
            result.append(m)
    return result
