// A program for test/tools/traces. Its arguments are a number of further launches, and a folder for an OTF2 trace.
#include <strata/strata.hpp>
#include <strata/tools/model.hpp>
#include <strata/tools/otf2.hpp>

#include <sys/resource.h>

#include <optional>
#include <thread>

namespace {

struct Count {
    static strata::Cost cost(strata::Index size) { return {8 * static_cast<double>(size)}; }
    STRATA_FN void operator()(strata::Index i, strata::View<int> values) const { values[i] += 1; }
};

} // namespace

int main(int argc, char** argv) {
    std::optional<strata::Otf2Trace> otf2;
    if (argc > 2) otf2.emplace(argv[2]);
    const strata::Queue<strata::Default> first;
    auto values = first.upload(std::vector<int>(1000));
    std::thread([&] {
        const strata::Region region("a \"b\" \\ \n \xc3\xbc \xff \xed\xa0\x80 </script>");
        const strata::Queue<strata::Default> second(strata::Run::on_own_thread);
        second.for_elements(values.size(), strata::named("count", Count{}), values);
    }).join();
    for (long left = argc > 1 ? std::strtol(argv[1], nullptr, 10) : 0; left > 0; --left) {
        const strata::Region region("step " + std::to_string(left));
        first.for_elements(1, strata::named("more", Count{}), values);
    }
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("%d %ld\n", first.download(values).back(), usage.ru_maxrss / 1024);
}
