struct Acidity { double ph; };
struct Sample { char *label; };
