// Which pages each tile of a species has. Memory grows by adding pages, so nothing is ever copied for it.
#pragma once

#include <strata/algorithm/scan.hpp>
#include <strata/kernel/atomic.hpp>
#include <strata/particle/storage.hpp>

namespace strata::detail {

template <class Page>
struct FormatPages {
    STRATA_FN void operator()(Vec<2> p, std::byte* memory, Page* spares) const {
        const Page page{memory + p[0] * Page::bytes};
        page.codes()[p[1]] = CellCode::vacant;
        if (p[1] == 0) spares[p[0]] = page;
    }
};

/// Pages that a tile no longer needs become spares.
struct KeepPages {
    template <class Species, class Page>
    STRATA_FN void operator()(Index old, const Species& before, View<const TileCounts> starts, Page* pages,
                              Page* spares, Index* spare_count) const {
        const int tile = before.tile_of_page[old];
        const Index next = starts[tile].pages + old - before.starts[tile].pages;
        if (next < starts[tile + 1].pages) pages[next] = before.pages[old];
        else spares[atomic_add(*spare_count, 1)] = before.pages[old];
    }
};

struct AddPages {
    template <class Page>
    STRATA_FN void operator()(Index next, View<const TileCounts> old_starts, View<const TileCounts> starts, Page* pages,
                              int* tile_of_page, const Page* spares, Index* spare_count) const {
        const Index tile = tile_holding<&TileCounts::pages>(starts, next);
        tile_of_page[next] = static_cast<int>(tile);
        if (next - starts[tile].pages >= old_starts[tile + 1].pages - old_starts[tile].pages)
            pages[next] = spares[atomic_sub(*spare_count, 1) - 1];
    }
};

/// A block of a sweep takes at most this many pages.
inline constexpr Index pages_per_block = 64;

template <class Page>
struct CountTile {
    STRATA_FN void operator()(Index tile, View<TileCounts> counts, View<const TileCounts> starts,
                              View<const Index> gone, View<const Index> arrivals) const {
        const Index count = tile + 1 == starts.size()
                                ? 0
                                : starts[tile + 1].particles - starts[tile].particles - gone[tile] + arrivals[tile];
        counts[tile] = {count, ceil_div(count, Page::size), ceil_div(count, pages_per_block * Page::size)};
    }
};

template <class Acc, class T, class Attributes>
class PageTable {
public:
    using Page = detail::Page<Acc, T, Attributes>;

    /// The tables for one set of counts.
    struct Layout {
        Buffer<Acc, TileCounts> starts;
        Buffer<Acc, Page> pages;
        Buffer<Acc, int> tile_of_page;
        TileCounts total{};
    };

    PageTable(const Queue<Acc>& queue, const Tiling& tiling)
        : queue_(queue), tiling_(tiling), spare_count_(queue.template alloc<Index>(1)) {
        layout_.starts = queue.template alloc<TileCounts>(tiling.count() + 1);
        queue.fill(layout_.starts, {});
    }

    const Tiling& tiling() const { return tiling_; }
    const TileCounts& total() const { return layout_.total; }

    Index bytes() const {
        return capacity_ * (Page::bytes + Index{2 * sizeof(Page) + sizeof(int)}) +
               layout_.starts.size() * Index{sizeof(TileCounts)};
    }

    template <class A = Attributes>
    SpeciesView<Acc, T, A> view() const {
        return {tiling_, layout_.starts, layout_.pages.data(), layout_.tile_of_page.data()};
    }

    /// Waits, and gets all the memory for tiles that lose and gain so many. If it throws, nothing has changed.
    Layout plan(View<const Index> gone, View<const Index> arrivals) {
        Layout next;
        next.starts = queue_.template alloc<TileCounts>(layout_.starts.size());
        queue_.for_elements(next.starts.size(), named("migrate", CountTile<Page>{}), next.starts,
                            std::as_const(layout_.starts), gone, arrivals);
        exclusive_scan(queue_, next.starts, next.starts);
        next.total = queue_.download(next.starts.sub(tiling_.count(), 1))[0];
        if (next.total.pages > capacity_) grow(next.total.pages);
        next.pages = queue_.template alloc<Page>(next.total.pages);
        next.tile_of_page = queue_.template alloc<int>(next.total.pages);
        return next;
    }

    /// Particles keep their places in their tiles. Slots past a tile's new count must be vacant. Returns the old
    /// tables, which views from before still use.
    Layout adopt(Layout next) {
        queue_.fill(spare_count_, capacity_ - layout_.total.pages);
        queue_.for_elements(layout_.total.pages, named("migrate", KeepPages{}), view(), std::as_const(next.starts),
                            next.pages.data(), spares_.data(), spare_count_.data());
        queue_.for_elements(next.total.pages, named("migrate", AddPages{}), std::as_const(layout_.starts),
                            std::as_const(next.starts), next.pages.data(), next.tile_of_page.data(),
                            std::as_const(spares_).data(), spare_count_.data());
        return std::exchange(layout_, std::move(next));
    }

private:
    void grow(Index needed) {
        const Index added = needed - capacity_ + needed / 32;
        const Index old_spares = capacity_ - layout_.total.pages;
        auto spares = queue_.template alloc<Page>(capacity_ + added);
        chunks_.push_back(queue_.template alloc<std::byte>(Vec{added, Page::bytes}));
        queue_.copy(spares_.sub(0, old_spares), spares.sub(0, old_spares));
        queue_.for_elements(Vec{added, Page::size}, named("migrate", FormatPages<Page>{}), chunks_.back().data(),
                            spares.data() + old_spares);
        spares_ = std::move(spares);
        capacity_ += added;
    }

    Queue<Acc> queue_;
    Tiling tiling_;
    Layout layout_;
    std::vector<Buffer<Acc, std::byte, 2>> chunks_;
    /// In pages.
    Index capacity_ = 0;
    Buffer<Acc, Page> spares_;
    Buffer<Acc, Index> spare_count_;
};

} // namespace strata::detail
