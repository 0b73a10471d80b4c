public class Easel {}
