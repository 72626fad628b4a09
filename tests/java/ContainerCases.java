import java.nio.FloatBuffer;
import java.util.List;
import java.util.Map;
import sluice.OnnxMap;
import sluice.OnnxSequence;
import sluice.OnnxTensor;
import sluice.OnnxValue;
import sluice.SluiceSession;
import sluice.SluiceSession.Result;

public final class ContainerCases {
  private ContainerCases() {}

  private static OnnxSequence sequence(OnnxValue... items) {
    return OnnxSequence.createSequence(Check.env(), List.of(items));
  }

  private static Object[] itemsOf(OnnxValue sequence) {
    return ((OnnxSequence) sequence).getValue().stream().map(OnnxValue::getValue).toArray();
  }

  public static void sequencesGoInAndComeOutWithTheirOwnMemory() {
    try (SluiceSession session = Check.load("columns")) {
      Check.equal(session.getInputInfo().get("given").toString(), "given: sequence of FLOAT");
      FloatBuffer shared = Check.direct(7, 8);
      OnnxTensor first = Check.vector(shared), second = Check.tensor(9f);
      OnnxSequence given = sequence(first, second);
      first.close();
      second.close();
      OnnxTensor x = Check.tensor(new float[][] {{1, 2, 3}, {4, 5, 6}});
      Result result = session.run(Map.of("x", x, "given", given));
      shared.put(0, 0);
      Check.equal(itemsOf(given), new Object[] {Check.floats(0, 8), 9f});
      Check.equal(itemsOf(result.get(1)), new Object[] {Check.floats(7, 8), 9f});
      Check.equal(itemsOf(result.get(0)), new float[][] {{1, 4}, {2, 5}, {3, 6}});

      OnnxValue column = ((OnnxSequence) result.get(0)).getValue().get(2);
      result.close();
      Check.equal(column.getValue(), Check.floats(3, 6));
      Check.equal(itemsOf(session.run(Map.of("x", x, "given", sequence())).get(1)), new Object[0]);
    }
  }

  public static void mapsGoInAndComeOut() {
    try (SluiceSession session = Check.load("labels")) {
      Check.equal(session.toString(),
          "[counts: map from STRING to FLOAT] -> [scores: sequence of map from STRING to FLOAT]");
      OnnxMap counts = OnnxMap.createMap(Check.env(), new String[] {"a", "b"}, Check.floats(1, 2));
      OnnxSequence scores = (OnnxSequence) session.run(Map.of("counts", counts)).get(0);
      Check.equal(List.of(scores.getInfo().length, scores.getInfo().mapInfo.size), List.of(1, 3));
      Check.equal(itemsOf(scores)[0].toString(), "{B=2.0, A=1.0, C=0.0}");
    }
    Check.equal(OnnxMap.createMap(Check.env(), new long[] {5}, new String[] {"five"}).getValue(),
        Map.of(5L, "five"));
  }

  public static void anOptionalMayBeEmpty() {
    try (SluiceSession session = Check.load("optional")) {
      Check.that(session.getInputInfo().get("x").isOptional(), "x is optional");
      OnnxValue empty = session.run(Map.of()).get(1);
      Check.equal(empty.getType(), OnnxValue.OnnxValueType.ONNX_TYPE_OPTIONAL);
      Check.equal(empty.getValue(), null);
      Check.equal(session.run(Map.of("x", empty)).get(0).getValue(), false);
      Result full = session.run(Map.of("x", Check.tensor(Check.floats(4))));
      Check.equal(full.get(1).getValue(), Check.floats(4));
    }
  }

  public static void aContainerThatOnnxLacksIsRefused() {
    Check.invalid("expected one type", () -> sequence(Check.tensor(1), Check.tensor(1f)));
    Check.invalid("expected a tensor or a map", () -> sequence(sequence()));
    Check.invalid("keys of the map", () -> OnnxMap.createMap(Check.env(), new int[1], new int[1]));
    Check.invalid("of one length", () -> OnnxMap.createMap(Check.env(), new long[1], new int[2]));
  }
}
