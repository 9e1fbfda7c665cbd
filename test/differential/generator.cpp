// Usage: generator FIRST_SEED COUNT OUTPUT
// Writes a header with one random, legal kernel for each seed. An index touches only its own slots of the writable
// arrays, and all values stay integers that a float holds exactly.
#include <cmath>
#include <cstdio>
#include <fstream>
#include <initializer_list>
#include <random>
#include <string>
#include <vector>

namespace {

using std::string;
using std::to_string;

/// What a kernel form lets the body access.
enum class Access : unsigned char { operands, reads, writes, shared };

struct FormEntry {
    const char* name;
    Access access;
};

constexpr FormEntry forms[] = {{"elements", Access::writes},
                               {"elements_2d", Access::writes},
                               {"captured_views", Access::writes},
                               {"block_elements", Access::writes},
                               {"block_grid_elements", Access::writes},
                               {"block_shared", Access::shared},
                               {"threads", Access::writes},
                               {"thread_shared", Access::shared},
                               {"transform_reduce", Access::writes},
                               {"block_reduce", Access::writes},
                               {"max_reduce", Access::reads},
                               {"generate", Access::reads},
                               {"generate_captured", Access::reads},
                               {"transform", Access::operands},
                               {"stencil", Access::operands},
                               {"select", Access::operands},
                               {"elements", Access::writes}};

class KernelWriter {
public:
    explicit KernelWriter(unsigned seed) : seed_(seed), engine_(seed), form_(forms[seed % std::size(forms)]) {}

    string write_kernel() {
        const string type = pick({"float", "float", "double", "std::uint32_t"});
        // A kernel uses few features, since one that cannot be vectorized hides the faults of all others.
        has_branches_ = has_chance(35);
        has_loops_ = has_chance(30);
        has_gathers_ = has_chance(30);
        has_temporaries_ = has_chance(20);
        has_atomics_ = form_.access >= Access::writes && has_chance(12);
        run_time_slot_percent_ = has_chance(70) ? 35 : 0;
        if (form_.access == Access::shared) arrays_.emplace_back("shared");
        if (form_.access >= Access::writes) choose_views();
        if (has_chance(arrays_.empty() ? 70 : 25)) declare_private_array();
        write_line("T sum = x, other = y;");
        for (int count = 2 + draw(6); count > 0; --count) write_statement(0);
        write_line("return sum + " + get_value().text + ";");
        return "struct Kernel" + to_string(seed_) + " {\n    using T = " + type +
               ";\n    static constexpr unsigned seed = " + to_string(seed_) +
               ";\n    static constexpr Form form = Form::" + form_.name +
               ";\n\n    template <class Context>\n"
               "    STRATA_FN static T run(Index i, const Context& c, T x, T y, int slot) {\n" +
               body_ + "    }\n};\n\n";
    }

private:
    /// Its magnitude is at most `variable_count` times that of a variable, plus a bound on read-only terms.
    struct Expression {
        string text;
        int variable_count = 0;
    };

    int draw(std::size_t count) { return static_cast<int>(engine_() % count); }
    bool has_chance(int percent) { return draw(100) < percent; }
    string pick(std::initializer_list<string> choices) { return choices.begin()[draw(choices.size())]; }
    void write_line(const string& line) { body_ += string(8 + 4 * indentation_, ' ') + line + "\n"; }

    void choose_views() {
        const string kind = pick({"rows", "rows", "planes", "planes", "volume", "flat", "flat", "scattered"});
        arrays_.push_back(kind);
        if (kind == "flat" && has_chance(70)) arrays_.emplace_back("alias");
        if (kind == "planes" && has_chance(50)) arrays_.push_back(pick({"slice", "window", "shifted"}));
        if (kind == "volume" && has_chance(50)) arrays_.emplace_back("volume_slice");
        if (has_chance(25)) arrays_.push_back(pick({"rows", "planes", "flat"}));
    }

    void declare_private_array() {
        const int kind = draw(3);
        if (kind == 0) {
            write_line("T local[slot_count] = {};");
        } else {
            write_line(kind == 1 ? "T local[slot_count];" : "[[gnu::uninitialized]] T local[slot_count];");
            const string index = pick({"k", "(k + slot) & 7"});
            write_line("for (int k = 0; k < slot_count; ++k) local[" + index + "] = x + T(k);");
        }
        arrays_.emplace_back("local");
    }

    string get_slot() {
        if (!counters_.empty() && has_chance(50)) return "(" + counters_.back() + " & 7)";
        if (!has_chance(run_time_slot_percent_)) return to_string(draw(has_chance(70) ? 4 : 8));
        return pick({"c.axis", "(1 + c.axis)", "(1 + c.axis)", "slot", "((slot + 1) & 7)"});
    }

    string get_element() {
        const string& array = arrays_[static_cast<std::size_t>(draw(arrays_.size()))];
        const string slot = get_slot();
        if (array == "local") return "local[" + slot + "]";
        if (array == "shared") return "c.shared[" + slot + "]";
        if (array == "rows") return "c.rows(i, " + slot + ")";
        if (array == "planes") return "c.planes(" + slot + ", i)";
        if (array == "slice") return "c.get_plane(" + slot + ")[i]";
        if (array == "window") return "c.get_column(i)(" + slot + ", 0)";
        if (array == "shifted") return "c.get_shifted_planes()(" + slot + " - 1, i - 1)";
        if (array == "volume") return "c.volume(" + slot + " / 4, " + slot + " % 4, i)";
        if (array == "volume_slice") return "c.get_volume_slice(" + slot + " / 4)(" + slot + " % 4, i)";
        if (array == "scattered") return "c.scattered[c.permutation[i]]";
        return "c." + array + "[slot_count * i + " + slot + "]";
    }

    /// A value of at most 15 that no kernel changes.
    string get_input() {
        if (form_.access == Access::operands || has_chance(40))
            return pick({"x", "y", "T(" + to_string(draw(9)) + ")"});
        const string input = pick({"c.first_input", "c.second_input"});
        if (!counters_.empty() && has_chance(60)) return input + "[" + pick({"i + ", ""}) + counters_.back() + "]";
        if (has_gathers_ && has_chance(50)) return input + "[c.permutation[i]]";
        return input + "[i + " + to_string(draw(3)) + "]";
    }

    Expression get_value() {
        const int kind = draw(10);
        if (kind < 3 && !arrays_.empty()) return {get_element(), 1};
        if (kind < 5) return {pick({"sum", "other"}), 1};
        const string input = get_input();
        if (kind < 7 && has_temporaries_) {
            const string head = get_slot();
            return {"make_ring(" + head + ", " + input + ")[" + to_string(draw(8)) + "]"};
        }
        return {kind < 8 ? input + " * " + get_input() : input};
    }

    string get_condition() {
        if (has_chance(25)) return pick({"slot < 3", "c.axis > 0", "(slot & 1) != 0"});
        const string left = get_value().text;
        return left + " < " + get_value().text;
    }

    Expression get_expression() {
        Expression left = get_value();
        if (has_chance(35)) return left;
        const Expression right = get_value();
        const int variable_count = left.variable_count + right.variable_count;
        if (has_branches_ && has_chance(25))
            return {"(" + get_condition() + " ? " + left.text + " : " + right.text + ")", variable_count};
        return {left.text + pick({" + ", " + ", " - "}) + right.text, variable_count};
    }

    void write_assignment() {
        string target = !arrays_.empty() && has_chance(75) ? get_element() : pick({"sum", "sum", "other"});
        if (has_temporaries_ && has_chance(20)) target = "(slot < 4 ? sum : other)";
        const Expression value = get_expression();
        const bool accumulates = has_chance(45);
        // A kernel runs at most 252 assignments, each of which adds at most 1,000 to the bound on its variables and
        // multiplies that by `factor`. With a total growth of 16, three variables still add up to less than 2^24.
        const int factor = value.variable_count + (accumulates ? 1 : 0);
        const double growth = growth_ * std::pow(factor > 1 ? factor : 1, repetition_count_);
        if (growth > 16) return write_line(target + " = limit<T>(" + value.text + ");");
        growth_ = growth;
        if (accumulates && has_temporaries_) write_line("add_to<T>(" + target + ", " + value.text + ");");
        else write_line(target + (accumulates ? " += " : " = ") + value.text + ";");
    }

    void write_block(const string& header, int depth) {
        write_line(header + " {");
        ++indentation_;
        for (int count = 1 + draw(2); count > 0; --count) write_statement(depth + 1);
        --indentation_;
        write_line("}");
    }

    void write_loop(int depth) {
        const string counter = "k" + to_string(depth);
        const string end = pick({"c.trip_count", "c.trip_count", "3", "(slot & 3)"});
        counters_.push_back(counter);
        repetition_count_ *= 3;
        write_block("for (int " + counter + " = 0; " + counter + " < " + end + "; ++" + counter + ")", depth);
        repetition_count_ /= 3;
        counters_.pop_back();
    }

    void write_statement(int depth) {
        if (depth < 2 && has_loops_ && has_chance(35)) {
            write_loop(depth);
        } else if (depth < 2 && has_branches_ && has_chance(30)) {
            write_block("if (" + get_condition() + ")", depth);
            if (has_chance(40)) write_block("else", depth);
        } else if (has_atomics_ && has_chance(30)) {
            const string counter = pick({"slot", "i % counter_count", "0"});
            write_line("c.add_atomically(" + counter + ", static_cast<std::uint32_t>(" + get_input() + "));");
        } else {
            write_assignment();
        }
    }

    unsigned seed_;
    std::mt19937 engine_;
    FormEntry form_;
    bool has_branches_ = false;
    bool has_loops_ = false;
    bool has_gathers_ = false;
    bool has_temporaries_ = false;
    bool has_atomics_ = false;
    int run_time_slot_percent_ = 0;
    /// The writable arrays that the kernel uses, and the counters of the enclosing loops.
    std::vector<string> arrays_, counters_;
    /// The most times that the current statement runs for one index.
    int repetition_count_ = 1;
    double growth_ = 1;
    std::size_t indentation_ = 0;
    string body_;
};

} // namespace

int main(int argument_count, char** arguments) {
    if (argument_count != 4) {
        std::fputs("usage: generator FIRST_SEED COUNT OUTPUT\n", stderr);
        return 2;
    }
    const auto first_seed = static_cast<unsigned>(std::stoul(arguments[1]));
    const auto count = static_cast<unsigned>(std::stoul(arguments[2]));
    std::ofstream output(arguments[3]);
    output << "#pragma once\n#pragma GCC system_header\n\nnamespace differential {\n\n";
    string list;
    for (unsigned seed = first_seed; seed < first_seed + count; ++seed) {
        output << KernelWriter(seed).write_kernel();
        list += " action(Kernel" + to_string(seed) + ")";
    }
    output << "} // namespace differential\n\n#define FOR_EACH_KERNEL(action)" << list << "\n";
    output.close();
    return output ? 0 : 1;
}
