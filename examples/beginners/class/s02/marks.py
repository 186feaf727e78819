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

marks = [int(x) for x in input("Enter the marks: ").split()]
print("Average:", average(marks))
print("Passed:", passed(marks))
input("Press Enter to exit...")
