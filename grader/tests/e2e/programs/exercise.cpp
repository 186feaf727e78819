#include <filesystem>
#include <fstream>
#include <future>
#include <iostream>
#include <random>
#include <vector>

int main() {
    std::string mode;
    long mib;
    std::cin >> mode >> mib;
    if (mode == "crash") throw mode;
    if (mode == "library") {
        auto path = std::filesystem::temp_directory_path() / "notes";
        std::ofstream(path) << std::random_device()();
        if (!std::async(std::launch::async, [&] { return std::filesystem::file_size(path); }).get()) return 1;
    }
    std::vector<char> array(mode == "array" ? mib << 20 : 1, 1);
    std::vector<std::string> live(mode == "objects" ? mib << 10 : 1);
    for (size_t i = 0; i < 3 * live.size(); i++) live[i % live.size()] = std::string(960, 'x');
    std::cout << (array[live.size() % array.size()] ? "ok" : "");
}
