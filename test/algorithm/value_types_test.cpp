// Algorithms on 16-bit floats, on types without a default constructor, and with literals as identities.
#include "support/support.hpp"

#include <strata/algorithm.hpp>

namespace {

struct Ticket {
    STRATA_FN explicit Ticket(int initial) : number(initial) {}
    STRATA_FN bool operator<(const Ticket& other) const { return number < other.number; }
    int number;
};

struct AddTickets {
    STRATA_FN Ticket operator()(Ticket a, Ticket b) const { return Ticket(a.number + b.number); }
};

struct IsOddTicket {
    STRATA_FN bool operator()(Ticket ticket) const { return ticket.number % 2 == 1; }
};

struct AddDoubles {
    STRATA_FN double operator()(double a, double b) const { return a + b; }
};

} // namespace

TEST_CASE("16-bit floats are summed in float", "[sums]") {
    const Queue queue;
    const auto ones = queue.upload(test::repeated(100'000, strata::Half(1.0F)));
    REQUIRE(strata::reduce(queue, ones) == 100'000.0F);
    REQUIRE(strata::reduce(queue, queue.upload(test::repeated(100'000, strata::BFloat16(1.0625F)))) == 106'250.0F);
    auto sums = queue.alloc<strata::Half>(4096);
    strata::inclusive_scan(queue, ones.view().sub(0, 4096), sums);
    REQUIRE(float{queue.download(sums).back()} == 4096);
}

TEST_CASE("NaN in 16 bits sorts last, and is no minimum", "[sort]") {
    const Queue queue;
    auto keys = queue.upload(std::vector<strata::Half>{NAN, 3.0F, NAN, -1.0F, 2.0F});
    REQUIRE(strata::arg_min(queue, keys).index == 3);
    strata::sort(queue, keys);
    const auto sorted = queue.download(keys);
    REQUIRE(std::vector<float>(sorted.begin(), sorted.begin() + 3) == std::vector{-1.0F, 2.0F, 3.0F});
    REQUIRE(std::isnan(float{sorted[3]}));
}

TEST_CASE("an integer literal as the identity does not narrow a reduction", "[sums]") {
    const Queue queue;
    REQUIRE(strata::reduce(queue, queue.upload(test::repeated(1000, 0.5)), strata::Reduction{AddDoubles{}, 0}) == 500);
}

TEST_CASE("values need no default constructor", "[sort]") {
    const Queue queue;
    auto tickets = queue.upload(std::vector{Ticket(5), Ticket(2), Ticket(1)});
    strata::sort(queue, tickets);
    strata::inclusive_scan(queue, tickets, tickets, strata::Reduction{AddTickets{}, Ticket(0)});
    REQUIRE(strata::select(queue, tickets, tickets, IsOddTicket{}) == 2);
    std::vector result(3, Ticket(0));
    queue.copy(tickets, result);
    REQUIRE(std::vector{result[0].number, result[1].number} == std::vector{1, 3});
}
