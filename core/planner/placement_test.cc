// The choice, among back ends whose estimates the test dictates.

#include "core/planner/placement.h"

#include "core/ops/restride.h"
#include "core/planner/lower.h"
#include "core/planner/schedule.h"
#include "gmock/gmock.h"

namespace sluice {
namespace {

using testing::ElementsAre;

constexpr double kDeclines = -1;

// In nanoseconds, on the back ends "first" and "second".
struct Prices {
  Outputs outputs = {{DType::kFloat32, {1}}};
  std::array<double, 2> prices;
  double making = 0;  // On the second.
};

class WideTeam final : public Team {
 public:
  WideTeam() { Configure({.width = 2, .threshold = std::chrono::milliseconds(1)}); }

 private:
  void Fork(int /*threads*/, absl::FunctionRef<void(int)> work) override { work(0); }
};

class PlacementTest : public testing::Test {
 protected:
  PlacementTest() {
    for (const size_t which : {0, 1}) {
      const auto estimate = [which](const Prices& op) -> Estimate {
        if (op.prices[which] == kDeclines) return Decline("it was told to");
        return {.work = {.cycles = 3 * op.prices[which]}, .making_ns = which == 1 ? op.making : 0};
      };
      backends_[which].Offer<Prices>(
          {.name = "kernel", .estimate = estimate, .traits = {.needs_reuse = which == 1}});
      environment_.contenders.push_back({&backends_[which]});
    }
  }

  Computation Priced(std::string_view name, std::array<double, 2> prices,
                     std::vector<Computation> parts = {}, double making = 0) {
    Computation computation = {
        .op = name,
        .origin = &node_,
        .parameters = Parameters::Of(Prices{.prices = prices, .making = making}),
        .parts = std::move(parts)};
    CollectOffers(computation, environment_);
    return computation;
  }

  // "name on back end", for each step.
  std::vector<std::string> Steps(const Computation& computation) {
    std::vector<std::string> steps;
    for (const Choice& choice : Choose({&computation, 1}, environment_, team_, /*explains=*/true)) {
      const Offer& best = *Rank(*choice.computation, environment_, team_)[0];
      steps.push_back(
          absl::StrCat(choice.computation->op, " on ", best.contender->backend->name()));
    }
    return steps;
  }

  std::array<Backend, 2> backends_ = {Backend("first", "First"), Backend("second", "Second")};
  Environment environment_;
  Node node_ = {.name = "node", .op = "Op"};
  SerialTeam team_;
};

TEST_F(PlacementTest, TheCheapestThatAcceptsWinsAndTheFirstBreaksATie) {
  EXPECT_THAT(Steps(Priced("a", {100, 99})), ElementsAre("a on second"));
  EXPECT_THAT(Steps(Priced("a", {99, 100})), ElementsAre("a on first"));
  EXPECT_THAT(Steps(Priced("a", {100, 100})), ElementsAre("a on first"));
  EXPECT_THAT(Steps(Priced("a", {100, kDeclines})), ElementsAre("a on first"));
  EXPECT_THAT(Steps(Priced("a", {kDeclines, 100})), ElementsAre("a on second"));
}

TEST_F(PlacementTest, MakingCountsOnlyWhereShapesVary) {
  EXPECT_THAT(Steps(Priced("a", {100, 90}, {}, 1e6)), ElementsAre("a on second"));
  environment_.variety = Variety::kBatchSizes;
  EXPECT_THAT(Steps(Priced("a", {100, 90}, {}, 1e6)), ElementsAre("a on first"));
  EXPECT_THAT(Steps(Priced("a", {100, 90}, {}, 100)), ElementsAre("a on second"));
  environment_.variety = Variety::kLengths;
  EXPECT_THAT(Steps(Priced("a", {100, 90}, {}, 100)), ElementsAre("a on first"));
}

TEST_F(PlacementTest, ASingleRunRepaysNoPreparation) {
  environment_.runs_once = true;
  EXPECT_THAT(Steps(Priced("a", {100, 1})), ElementsAre("a on first"));
}

TEST_F(PlacementTest, ABarByOpOrByNodeOutranksAPreference) {
  environment_.contenders[1].preferred = true;
  EXPECT_THAT(Steps(Priced("a", {1, 100})), ElementsAre("a on second"));
  const std::vector parts = {Priced("a", {100, 1}), Priced("b", {100, 1})};
  for (const std::string& name : {node_.op, node_.name}) {
    environment_.reserved_for_first = {name};
    EXPECT_THAT(Steps(Priced("a", {100, 1})), ElementsAre("a on first"));
    EXPECT_THAT(Steps(Priced("group", {100, 1}, parts)), ElementsAre("group on first"));
  }
}

TEST_F(PlacementTest, AGroupCompetesWithTheBestForEachOfItsParts) {
  const auto group = [&](double price) {
    return Priced("group", {price, kDeclines},
                  {Priced("a", {6000, 2000}), Priced("b", {3000, 4000})});
  };
  EXPECT_THAT(Steps(group(5000)), ElementsAre("group on first"));
  EXPECT_THAT(Steps(group(5100)), ElementsAre("a on second", "b on first"));
  EXPECT_THAT(Steps(group(kDeclines)), ElementsAre("a on second", "b on first"));

  EXPECT_THAT(Steps(Priced("group", {5000, 5000}, {Priced("a", {kDeclines, kDeclines})})),
              ElementsAre("group on first"));

  const std::array groups = {group(4000), group(7000)};
  const std::vector<Choice> choices = Choose(groups, environment_, team_, /*explains=*/true);
  ASSERT_EQ(choices.size(), 3);
  EXPECT_EQ(choices[0].losers.at(0).backend, "first+second");
  EXPECT_EQ(choices[0].losers.at(0).kernel, "separate steps");
  EXPECT_NEAR(choices[0].losers.at(0).cost.value(), 5, 0.1);
  EXPECT_DOUBLE_EQ(choices[2].losers.at(0).cost.value(), 7);
  EXPECT_EQ(choices[2].losers.at(1).declined, "it was told to");
}

TEST_F(PlacementTest, AGroupHidesNoPartFromAPreferredBackEnd) {
  environment_.contenders[1].preferred = true;
  const auto around = [&](double price) {
    return Priced("group", {1, kDeclines},
                  {Priced("a", {60, price}), Priced("b", {30, kDeclines})});
  };
  EXPECT_THAT(Steps(around(500)), ElementsAre("a on second", "b on first"));
  EXPECT_THAT(Steps(around(kDeclines)), ElementsAre("group on first"));
}

TEST_F(PlacementTest, BranchesRunSideBySideOnlyWhereThatPays) {
  TypedGraph graph;
  for (const ValueId id : {0, 1}) graph.values.push_back({.id = id});
  const WideTeam team;
  const auto waves_for = [&](double price, std::optional<int> inter_op) {
    graph.computations = {Priced("a", {price, kDeclines}), Priced("b", {price, kDeclines})};
    for (const ValueId id : {0, 1}) graph.computations[id].outputs = {id};
    return Schedule(graph, Choose(graph.computations, environment_, team), team, inter_op);
  };
  const std::vector<Wave> in_turn = {{{0, 1}}};
  const std::vector<Wave> side_by_side = {{{0}, {1}}};
  EXPECT_EQ(waves_for(100, std::nullopt), in_turn) << "too small to hand over";
  EXPECT_EQ(waves_for(1e5, std::nullopt), side_by_side);
  EXPECT_EQ(waves_for(1e8, std::nullopt), in_turn) << "each can use the whole team";
  EXPECT_EQ(waves_for(1e5, 1), in_turn);
  EXPECT_EQ(waves_for(100, 2), side_by_side);
}

TEST_F(PlacementTest, AViewLeavesNoWaveForARunToVisit) {
  const TensorType type = {DType::kFloat32, {4}};
  TypedGraph graph = {.inputs = {0}, .outputs = {1}};
  for (const ValueId id : {0, 1}) graph.values.push_back({.type = type, .id = id});
  const Operand source(&graph.values[0]);
  const auto unchanged = [](const Layout& layout) { return View{layout}; };
  graph.computations.push_back({.origin = &node_,
                                .parameters = Parameters::Of(Restride{{type}, source, unchanged}),
                                .inputs = {source},
                                .outputs = {1}});
  const Layout input = Contiguous(type.dtype, type.shape);

  const Plan plan = Lower(graph, {&input, 1}, {}, environment_, team_, /*explains=*/false);

  ASSERT_EQ(plan.waves.size(), 1) << "for the copy to the output";
  EXPECT_THAT(plan.waves[0].bounds, ElementsAre(0, 1));
}

}  // namespace
}  // namespace sluice
