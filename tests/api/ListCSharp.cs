// Prints the public API of the Gpubaton package, one fact a line.
using System;
using System.Collections.Generic;
using System.Linq;
using System.Reflection;
using System.Runtime.CompilerServices;

static class ListCSharp
{
    // An inherited member is listed as the type's own, so that it may move to a base.
    const BindingFlags Members =
        BindingFlags.Public | BindingFlags.Instance | BindingFlags.Static | BindingFlags.FlattenHierarchy;
    static readonly Assembly Package = typeof(Gpubaton.Gpb).Assembly;

    static void Main()
    {
        var facts = Package.GetExportedTypes()
            .Where(type => !type.IsDefined(typeof(CompilerGeneratedAttribute)))
            .SelectMany(type => Describe(type).Select(fact => Name(type) + fact));
        foreach (string fact in facts.Distinct().Order(StringComparer.Ordinal)) Console.WriteLine(fact);
    }

    static IEnumerable<string> Describe(Type type)
    {
        string kind = type.IsInterface ? "an interface" : type.IsValueType ? "a value type" : "a class";
        yield return $" is {kind} in {type.Namespace}{Constraints(type.GetGenericArguments())}";
        if (!type.IsSealed && type.GetConstructors().Length > 0) yield return " can be extended";
        if (type.IsValueType && !type.IsByRefLike) yield return " can be boxed";
        foreach (Type parent in Bases(type)) yield return $" extends {Name(parent)}";
        foreach (MemberInfo member in type.GetMembers(Members))
        {
            if (member.DeclaringType.Assembly != Package) continue;
            foreach (string fact in Describe(member)) yield return fact;
        }
    }

    // The interfaces of .NET's own classes differ between its releases.
    static IEnumerable<Type> Bases(Type type)
    {
        for (; type != null && type != typeof(object); type = type.BaseType)
        {
            if (type.BaseType is { IsVisible: true } && type.BaseType != typeof(object)) yield return type.BaseType;
            if (type.Assembly != Package) continue;
            foreach (Type added in type.GetInterfaces().Except(type.BaseType?.GetInterfaces() ?? []))
                if (added.IsVisible) yield return added;
        }
    }

    static IEnumerable<string> Describe(MemberInfo member) => member switch
    {
        ConstructorInfo constructor => Calls(constructor),
        MethodInfo method when method.IsSpecialName && !method.Name.StartsWith("op_") => [],
        MethodInfo method when method.GetBaseDefinition().DeclaringType == typeof(object) => [],
        MethodInfo method => Calls(method).Select(call =>
            $".{method.Name}{Generic(method.GetGenericArguments())}{call}: {Static(method.IsStatic)}" +
            Name(method.ReturnType) + Constraints(method.GetGenericArguments())),
        PropertyInfo property => property.GetAccessors().Select(accessor => Accessor(property, accessor)),
        FieldInfo field => Uses(field).Select(use => $".{field.Name}: {use}"),
        EventInfo raised => [$".{raised.Name}: event {Name(raised.EventHandlerType)}"],
        _ => [],
    };

    // Also without each optional parameter at the end, so that adding one keeps the present lines.
    static IEnumerable<string> Calls(MethodBase method)
    {
        ParameterInfo[] all = method.GetParameters();
        for (int count = all.Length; ; count--)
        {
            yield return $"({string.Join(", ", all.Take(count).Select(Parameter))})";
            if (count == 0 || !all[count - 1].IsOptional) break;
        }
    }

    static string Parameter(ParameterInfo parameter)
    {
        string type = Name(parameter.ParameterType);
        if (parameter.ParameterType.IsByRef && (parameter.IsOut || parameter.IsIn))
            type = (parameter.IsOut ? "out" : "in") + type["ref".Length..];
        if (parameter.IsDefined(typeof(ParamArrayAttribute))) type = "params " + type;
        if (parameter.Position == 0 && parameter.Member.IsDefined(typeof(ExtensionAttribute))) type = "this " + type;
        return $"{type} {parameter.Name}{(parameter.IsOptional ? $" = {parameter.DefaultValue ?? "default"}" : "")}";
    }

    static string Accessor(PropertyInfo property, MethodInfo accessor)
    {
        string index = string.Join(", ", property.GetIndexParameters().Select(Parameter));
        string use = accessor == property.GetMethod ? "get"
            : accessor.ReturnParameter.GetRequiredCustomModifiers().Contains(typeof(IsExternalInit)) ? "init"
            : "set";
        if (property.IsDefined(typeof(RequiredMemberAttribute))) use = "required " + use;
        string name = index == "" ? "." + property.Name : $"[{index}]";
        return $"{name}: {Static(accessor.IsStatic)}{Name(property.PropertyType)} {use}";
    }

    static IEnumerable<string> Uses(FieldInfo field)
    {
        string type = (field.IsLiteral ? "const " : Static(field.IsStatic)) + Name(field.FieldType);
        bool isFixed = field.IsLiteral || (field.IsStatic && field.IsInitOnly && field.FieldType.IsPrimitive);
        bool grows = field.Name is "GPB_VERSION_MINOR" or "GPB_VERSION_PATCH";
        yield return isFixed && !grows
            ? $"{type} = {(field.IsLiteral ? field.GetRawConstantValue() : field.GetValue(null))}"
            : $"{type} get";
        if (!field.IsLiteral && !field.IsInitOnly) yield return $"{type} set";
    }

    static string Static(bool isStatic) => isStatic ? "static " : "";

    static string Name(Type type) =>
        type.IsByRef ? "ref " + Name(type.GetElementType())
        : type.IsArray ? $"{Name(type.GetElementType())}[{new string(',', type.GetArrayRank() - 1)}]"
        : (type.IsNested && !type.IsGenericParameter ? Name(type.DeclaringType) + "." : "") +
          type.Name.Split('`')[0] + Generic(type.GetGenericArguments());

    static string Generic(Type[] arguments) =>
        arguments.Length == 0 ? "" : $"<{string.Join(", ", arguments.Select(Name))}>";

    static string Constraints(Type[] parameters) => string.Concat(parameters.Select(parameter =>
    {
        var all = parameter.GetGenericParameterConstraints().Select(Name);
        if (parameter.GenericParameterAttributes != 0) all = all.Append($"{parameter.GenericParameterAttributes}");
        return all.Any() ? $" where {parameter.Name}: {string.Join(", ", all)}" : "";
    }));
}
