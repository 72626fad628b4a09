/**
 * Runs ONNX models on the CPU, with an API that follows ONNX Runtime's.
 *
 * <pre>{@code
 * SluiceEnvironment env = SluiceEnvironment.getEnvironment();
 * try (SluiceSession session = env.createSession("digits.onnx");
 *      OnnxTensor image = OnnxTensor.createTensor(env, pixels, new long[] {1, 1, 8, 8});
 *      SluiceSession.Result result = session.run(Map.of("image", image))) {
 *   FloatBuffer probabilities = ((OnnxTensor) result.get(0)).getFloatBuffer();
 * }
 * }</pre>
 *
 * <p>Any number of threads may share a session, a value or a result, and any may close it at any
 * time. Calls in progress finish first, and later ones throw {@link IllegalStateException}.
 */
package sluice;
