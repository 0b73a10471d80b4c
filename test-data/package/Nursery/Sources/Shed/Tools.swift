public class Spade {}

actor Rack {
    func hang(_ spade: Spade) {}
}

func tidy(_ spade: Spade, on rack: Rack) async {
    await rack.hang(spade)
}
