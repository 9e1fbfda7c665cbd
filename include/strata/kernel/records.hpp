// Arrays of plain structs whose layout in memory is one alias. They need Boost.PFR; see <strata/records.hpp>.
#pragma once

#include <strata/kernel/lanes.hpp>

#include <boost/pfr/core.hpp>

#include <cstddef>
#include <type_traits>

namespace strata {

/// One array for each member.
struct SoA {
    /// The arrays are padded to a multiple of this many records.
    static constexpr Index width = 64;
};

/// Blocks of `Width` records, each with one array for each member.
template <int Width>
struct BlockedSoA {
    static_assert(Width >= 1 && (Width & (Width - 1)) == 0, "strata: a block holds a power of two of records.");
    static constexpr Index width = Width;
};

/// One struct after another.
using AoS = BlockedSoA<1>;

template <class L>
concept RecordLayout = std::is_same_v<L, SoA> || std::is_same_v<L, BlockedSoA<L::width>>;

namespace detail {

struct AnyMember {
    template <class Member>
    operator Member() const;
};

/// Under nvcc, Boost.PFR cannot take such a struct apart.
template <class T>
concept HasOneMember = !std::is_empty_v<T> && !requires { T{AnyMember{}, AnyMember{}}; };

template <class T>
consteval std::size_t member_count() {
    if constexpr (HasOneMember<T>) return 1;
    else return boost::pfr::tuple_size_v<T>;
}

template <std::size_t Idx, class T>
STRATA_INLINE constexpr const auto& member_of(const T& record) {
    if constexpr (HasOneMember<T>) {
        const auto& [only] = record;
        const auto* const inside = &only; // nvcc takes the binding itself for a local.
        return *inside;
    } else {
        return boost::pfr::get<Idx>(record);
    }
}

/// The members of the struct T, and where their arrays lie in a block of `Width` records.
template <class T, Index Width>
struct Members {
    static_assert(std::is_aggregate_v<T> && std::is_trivially_copyable_v<T>,
                  "strata: a record must be a plain struct with public members and no constructor.");
    static constexpr std::size_t count = member_count<T>();

    template <std::size_t Idx>
    using Type = std::remove_cvref_t<decltype(member_of<Idx>(std::declval<T>()))>;

    /// Of member Idx; with Idx equal to `count`, the size of the block.
    template <std::size_t Idx>
    static consteval Index offset() {
        if constexpr (Idx == 0) return 0;
        else {
            using Next = std::conditional_t<Idx == count, T, Type<Idx % count>>;
            return round_up(offset<Idx - 1>() + Width * Index{sizeof(Type<Idx - 1>)}, alignof(Next));
        }
    }

    template <auto Member, std::size_t Idx = 0>
    static consteval std::size_t index() {
        if constexpr (Idx + 1 == count) return Idx;
        else {
            const T record{};
            const void* const wanted = &(record.*Member);
            return wanted == &member_of<Idx>(record) ? Idx : index<Member, Idx + 1>();
        }
    }
};

/// Lanes in blocked arrays: side by side if they share a block, and otherwise apart.
template <class T, int W, Index Width, Index BlockBytes>
struct InBlocks {
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;
    using P = Pack<std::remove_const_t<T>, W>;
    /// The member's array in the first block.
    Byte* array;
    Lanes<W> lanes;

    STRATA_INLINE T* at(Index lane) const {
        const auto record = static_cast<std::uint64_t>(lanes.first + lesser(lane, lanes.count - 1));
        return reinterpret_cast<T*>(array + record / Width * BlockBytes) + record % Width;
    }

    STRATA_INLINE bool side_by_side() const { return W <= Width && (lanes.first & (Width - 1)) + W <= Width; }

    STRATA_INLINE P load() const {
        if (side_by_side()) return Consecutive<T, W>{at(0), lanes.count}.load();
        return P::generate([&](int lane) { return *at(lane); });
    }

    STRATA_INLINE void store(const P& values) const {
        if (side_by_side()) return Consecutive<T, W>{at(0), lanes.count}.store(values);
        unrolled<W>([&](int lane) {
            if (lane < lanes.count) *at(lane) = values[lane];
        });
    }
};

} // namespace detail

/// A view of records, as a RecordBuffer arrives in a kernel. T is const for reading only. Indexing is not checked.
template <class T, RecordLayout Layout = SoA>
class Records {
    using Members = detail::Members<std::remove_const_t<T>, Layout::width>;
    using Byte = std::conditional_t<std::is_const_v<T>, const std::byte, std::byte>;

    template <std::size_t Idx>
    using Member = std::conditional_t<std::is_const_v<T>, const typename Members::template Type<Idx>,
                                      typename Members::template Type<Idx>>;

public:
    using value_type = std::remove_const_t<T>;
    static constexpr Index block_bytes = Members::template offset<Members::count>();

    Records() = default;

    /// `data` has `blocks * block_bytes` bytes, and a block holds `Layout::width` records.
    STRATA_INLINE Records(Byte* data, Index size, Index blocks) : data_(data), size_(size), blocks_(blocks) {}

    template <detail::AddsConst<T> U>
    STRATA_INLINE Records(const Records<U, Layout>& other)
        : data_(other.data_), size_(other.size_), blocks_(other.blocks_) {}

    STRATA_INLINE Index size() const { return size_; }

    /// One member of one record, as in `records.at<&Particle::x>(i)`; or of several, for lanes.
    template <auto Pointer, class Position>
    STRATA_INLINE decltype(auto) at(Position position) const {
        return member<Members::template index<Pointer>()>(position);
    }

    /// One member of all records.
    template <auto Pointer>
    STRATA_INLINE auto column() const {
        static_assert(std::is_same_v<Layout, SoA>, "strata: only the SoA layout has columns, so use at.");
        return column_of<Members::template index<Pointer>()>();
    }

    STRATA_INLINE value_type load(Index i) const { return load(i, std::make_index_sequence<Members::count>()); }
    STRATA_INLINE void store(Index i, const value_type& record) const {
        store(i, record, std::make_index_sequence<Members::count>());
    }

private:
    template <class, RecordLayout>
    friend class Records;

    template <std::size_t Idx>
    STRATA_INLINE View<Member<Idx>> column_of() const {
        return {reinterpret_cast<Member<Idx>*>(data_ + blocks_ * Members::template offset<Idx>()), size_};
    }

    template <std::size_t Idx, class Position>
    STRATA_INLINE decltype(auto) member(Position position) const {
        if constexpr (std::is_same_v<Layout, SoA>) return column_of<Idx>()[position];
        else if constexpr (std::is_integral_v<Position>) return *in_blocks<Idx>(Lanes<1>{position}).at(0);
        else return detail::access<Member<Idx>>(in_blocks<Idx>(position));
    }

    template <std::size_t Idx, int W>
    STRATA_INLINE auto in_blocks(const Lanes<W>& lanes) const {
        return detail::InBlocks<Member<Idx>, W, Layout::width, block_bytes>{data_ + Members::template offset<Idx>(),
                                                                            lanes};
    }

    template <std::size_t... Idx>
    STRATA_INLINE value_type load(Index i, std::index_sequence<Idx...> /*members*/) const {
        return {member<Idx>(i)...};
    }

    template <std::size_t... Idx>
    STRATA_INLINE void store(Index i, const value_type& record, std::index_sequence<Idx...> /*members*/) const {
        ((member<Idx>(i) = detail::member_of<Idx>(record)), ...);
    }

    Byte* data_ = nullptr;
    Index size_ = 0;
    Index blocks_ = 0;
};

} // namespace strata
